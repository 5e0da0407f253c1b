"""One small reader per outside format. Its `read(path, options, note)` yields consecutive pieces."""
