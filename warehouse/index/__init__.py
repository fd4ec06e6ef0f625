"""The technical condition index. A reading passes through, in this order:

`sampling` (each asset's interval), `grid` (lined up on it), `levels` (set against its context),
`tci` (the formula and the roll-up) and `parents`. `limits` and `baselines` supply the limits,
and `updating` applies the steps to what has changed.
"""
