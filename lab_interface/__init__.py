"""People and instruments: pages, tables, XRD and DSC files, weigh-out sheets and plots."""
