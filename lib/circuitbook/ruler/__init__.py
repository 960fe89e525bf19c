"""Part III: each paper's measures, applied to both learners. Only here do the two parts meet."""
