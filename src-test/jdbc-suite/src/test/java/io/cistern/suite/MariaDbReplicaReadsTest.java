package io.cistern.suite;

class MariaDbReplicaReadsTest extends ReplicaReadsContract {
  MariaDbReplicaReadsTest() {
    super(mariaDbPair());
  }
}
