"""From work orders to action labels, and from alarms and actions to a trained recommender."""
