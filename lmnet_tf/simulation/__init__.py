"""Labelled scenes of tables, shelves and bins."""
