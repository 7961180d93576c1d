"""Times tensel beside other engines, on the same models in one run."""
