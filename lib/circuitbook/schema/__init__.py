"""Part II: essence networks learn the boundaries in film (Elder et al. 2025)."""
