"""The predict command's work: inputs to jobs, names, and writers."""
