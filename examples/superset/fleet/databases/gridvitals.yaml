database_name: gridvitals
sqlalchemy_uri: postgresql+psycopg2://gridvitals:XXXXXXXXXX@127.0.0.1:5433/gridvitals
expose_in_sqllab: true
cache_timeout: -1
extra: {}
uuid: a741c2d3-3514-56d1-8697-34a31db847cc
version: 1.0.0
