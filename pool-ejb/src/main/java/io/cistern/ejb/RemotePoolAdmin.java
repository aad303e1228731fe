package io.cistern.ejb;

/**
 * The remote view of {@link PoolAdmin}, for other applications and other processes. It has the same
 * threading and failures, and a call can also fail in the network.
 */
public interface RemotePoolAdmin extends PoolAdmin {
  /** Its portable name when {@code cistern-admin.ear} is deployed. */
  String JNDI_NAME =
      "java:global/cistern-admin/cistern-ejb/PoolAdmin!io.cistern.ejb.RemotePoolAdmin";
}
