"""The stages that find out what a survivor changes: observe its tests, prove a witness, write the missing test."""
