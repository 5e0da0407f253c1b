"""Echo paths to IF samples."""
