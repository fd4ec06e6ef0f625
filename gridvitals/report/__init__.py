"""One offline HTML page. `listed` and `fleet` query it, `charts` draws it, `page` writes it."""
