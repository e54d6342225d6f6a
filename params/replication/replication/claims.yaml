profile: replication
