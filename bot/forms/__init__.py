"""/trigger: a DAG's arguments as a form."""
