"""The stages that give each experiment its outcome: run it on the tests that reach it, then confirm a survivor."""
