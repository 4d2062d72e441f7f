"""This package shows a report in each format. All of it works from the JSON alone."""
