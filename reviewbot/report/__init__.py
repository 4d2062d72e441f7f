"""The report's model and its formats. All of it works from the JSON alone."""
