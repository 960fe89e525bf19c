"""Part I's figures, a module for each stretch of the book."""
