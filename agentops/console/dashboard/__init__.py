"""Figures and charts of the turns that an operator looks after."""
