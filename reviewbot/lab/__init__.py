"""Plans, schedules and confirms experiments."""
