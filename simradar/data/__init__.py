"""The recording, its file, and one small reader per outside format."""
