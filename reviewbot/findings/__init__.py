"""The rules, a file each: from a whole to findings. They start no process."""
