"""`gridvitals init`: from a folder of exports to a proposed `gridvitals.toml`.

`samples` reads the start of each file, `tables` tells what it holds, `mapping` what its columns
mean, and `assets` where its asset is named. `trial` tries that on the loader, and `text` writes
it down. `propose` runs these steps.
"""
