# What every table gets, unless nilus-project.yaml says otherwise.
sample: {rows: 1000}
budget_minutes: 30
read_views: false
# Each source leaves out its own system schemas besides.
exclude_schemas: []

# By what `uses` may name. One without parameters need not be listed.
parameters:
  pattern:
    values: {type: pattern}

# In order. `uses` defaults to the name, and `active` to true.
plugins: []
