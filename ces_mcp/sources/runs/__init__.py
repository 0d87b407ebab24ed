"""Reading runs from any source: their results, their past and their evidence.

`read_evidence` is the one read of a run for the diagnosis, the comparison, the gate, the report and the snapshot. Its
caller says which parts are `Wanted`. What could not be read is a typed `Gap` in the frozen `Evidence`.
"""
