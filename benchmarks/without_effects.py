"""Run as a script, this is `reviewbot` with no effect measured and no example sought."""

from unittest.mock import patch

from reviewbot.cli import main

with patch("reviewbot.lab.pipeline.measure_effects", return_value={}):
    main()
