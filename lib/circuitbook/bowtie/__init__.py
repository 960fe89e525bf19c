"""Part I: non-negative weights and the bow-tie (Liu et al. 2025)."""
