package io.cistern.servers.differential;

import jakarta.ejb.AsyncResult;
import jakarta.ejb.Asynchronous;
import jakarta.ejb.Stateless;
import jakarta.ejb.TransactionAttribute;
import jakarta.ejb.TransactionAttributeType;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;

/** Runs code under each of the container's transaction attributes. */
@Stateless
public class Calls {
  public <T> T required(Callable<T> work) throws Exception {
    return work.call();
  }

  @TransactionAttribute(TransactionAttributeType.REQUIRES_NEW)
  public <T> T requiresNew(Callable<T> work) throws Exception {
    return work.call();
  }

  @TransactionAttribute(TransactionAttributeType.NOT_SUPPORTED)
  public <T> T notSupported(Callable<T> work) throws Exception {
    return work.call();
  }

  @Asynchronous
  public Future<Object> onAnotherThread(Callable<Object> work) throws Exception {
    return new AsyncResult<>(work.call());
  }
}
