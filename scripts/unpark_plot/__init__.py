"""Reports become settings and sweeps, those become charts, and the charts become a page.

Every figure shown is read from a report. The statistics are computed once, by `unpark run`.
"""
