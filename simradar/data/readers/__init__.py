"""One small reader per outside format. Each has `read(path, options, note)`, which yields consecutive pieces."""
