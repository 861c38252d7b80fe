sluice_tablegen(Sluice.td Dialect Ops DIALECT sluice)
