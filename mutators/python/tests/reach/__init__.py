"""What a test that cannot run here would run elsewhere. It reads many files, so it uses `ast`, which is far quicker."""
