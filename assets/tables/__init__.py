"""One module per part of the product. Every `Asset` and `Check` in them joins the graph.

These modules are imported by every build, so an asset imports its transform when it runs.
"""
