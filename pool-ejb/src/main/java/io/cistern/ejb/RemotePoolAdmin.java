package io.cistern.ejb;

/** The remote view of {@link PoolAdmin}, for other applications and other processes. */
public interface RemotePoolAdmin extends PoolAdmin {
  /** Its portable name when {@code cistern-admin.ear} is deployed. */
  String JNDI_NAME =
      "java:global/cistern-admin/cistern-ejb/PoolAdmin!io.cistern.ejb.RemotePoolAdmin";
}
