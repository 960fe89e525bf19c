"""Part II's figures, one module for each chapter."""
