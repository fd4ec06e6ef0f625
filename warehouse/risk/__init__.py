"""Defect risk for assets without sensors.

The path of an asset: `register` cleans it, `features` describes it at a date, `bins` and `woe`
weigh what that says, `training` fits and backtests the model, and `scoring` feeds the live view.
"""
