"""The rules, a file each: from a dossier to findings. They start no process."""
