package io.cistern.adapter;

import jakarta.resource.ResourceException;
import jakarta.resource.spi.BootstrapContext;
import jakarta.resource.spi.ConnectionManager;
import jakarta.resource.spi.ConnectionRequestInfo;
import jakarta.resource.spi.ManagedConnection;
import jakarta.resource.spi.ManagedConnectionFactory;
import jakarta.resource.spi.security.PasswordCredential;
import jakarta.resource.spi.work.Work;
import jakarta.resource.spi.work.WorkManager;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import javax.security.auth.Subject;
import javax.sql.DataSource;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;

/** The least of a server, for orders and faults that a real one cannot be made to show. */
public final class FakeServer implements ConnectionManager {
  private static final long serialVersionUID = 1;

  public final transient List<ManagedConnection> enlisted = new CopyOnWriteArrayList<>();
  volatile boolean refusesToEnlist;

  /** Every managed connection that has been allocated and not destroyed. */
  final transient List<ManagedConnection> pooled = new CopyOnWriteArrayList<>();

  /** Runs at each allocation, and may throw. */
  transient volatile Runnable onAllocation = () -> {};

  private transient volatile Subject login;

  private final transient Map<Object, Object> resources = new HashMap<>();
  private final transient List<Synchronization> synchronizations = new CopyOnWriteArrayList<>();
  private transient volatile Thread inTransaction;
  private transient Xid xid;

  /** Begins a transaction on this thread, which stays active whatever happens to its branches. */
  public void begin() {
    begin(null);
  }

  /** The same with XA. The caller completes the branch. */
  public void begin(Xid branch) {
    xid = branch;
    enlisted.clear();
    resources.clear();
    synchronizations.clear();
    inTransaction = Thread.currentThread();
  }

  /** Suspends this thread's transaction, and returns the step that resumes it. */
  public Runnable suspend() {
    Xid branch = xid;
    List<ManagedConnection> itsConnections = List.copyOf(enlisted);
    Map<Object, Object> itsResources = new HashMap<>(resources);
    List<Synchronization> itsSynchronizations = List.copyOf(synchronizations);
    leave();
    return () -> {
      begin(branch);
      enlisted.addAll(itsConnections);
      resources.putAll(itsResources);
      synchronizations.addAll(itsSynchronizations);
    };
  }

  /** Ends the transaction from any thread. Its own thread still takes it for active. */
  public void complete(int outcome) throws ResourceException {
    for (ManagedConnection connection : enlisted) {
      if (outcome == Status.STATUS_COMMITTED) {
        connection.getLocalTransaction().commit();
      } else {
        connection.getLocalTransaction().rollback();
      }
      connection.cleanup();
    }
    synchronizations.forEach(synchronization -> synchronization.afterCompletion(outcome));
  }

  /** Starts an adapter, and returns the data source of a factory with the given settings. */
  public DataSource deploy(
      CisternResourceAdapter adapter, Consumer<JdbcManagedConnectionFactory> settings)
      throws ResourceException {
    JdbcManagedConnectionFactory factory = new JdbcManagedConnectionFactory();
    factory.setResourceAdapter(adapter);
    factory.setShutdownWaitMillis("0");
    settings.accept(factory);
    adapter.start(context());
    return (DataSource) factory.createConnectionFactory(this);
  }

  public void leave() {
    inTransaction = null;
  }

  public void supplyLogin(String user, String password) {
    Subject subject = new Subject();
    subject.getPrivateCredentials().add(new PasswordCredential(user, password.toCharArray()));
    login = subject;
  }

  /** Destroys the managed connections, as a server does for both a flush and a removal. */
  void flush() throws ResourceException {
    while (!pooled.isEmpty()) {
      pooled.remove(0).destroy();
    }
  }

  @Override
  public Object allocateConnection(ManagedConnectionFactory factory, ConnectionRequestInfo request)
      throws ResourceException {
    onAllocation.run();
    ManagedConnection connection = factory.createManagedConnection(login, request);
    if (inTransaction == Thread.currentThread()) {
      if (refusesToEnlist) {
        throw new ResourceException("could not enlist");
      }
      enlist(connection);
    }
    Object handle = connection.getConnection(login, request);
    pooled.add(connection);
    return handle;
  }

  private void enlist(ManagedConnection connection) throws ResourceException {
    try {
      if (xid == null) {
        connection.getLocalTransaction().begin();
      } else {
        connection.getXAResource().start(xid, XAResource.TMNOFLAGS);
      }
    } catch (XAException e) {
      throw new ResourceException(e);
    }
    enlisted.add(connection);
  }

  public BootstrapContext context() {
    WorkManager work =
        fake(
            WorkManager.class,
            (method, arguments) -> {
              new Thread((Work) arguments[0]).start();
              return null;
            });
    TransactionSynchronizationRegistry registry =
        fake(
            TransactionSynchronizationRegistry.class,
            (method, arguments) ->
                switch (method) {
                  case "getTransactionStatus" ->
                      inTransaction == Thread.currentThread()
                          ? Status.STATUS_ACTIVE
                          : Status.STATUS_NO_TRANSACTION;
                  case "getResource" -> resources.get(arguments[0]);
                  case "putResource" -> resources.put(arguments[0], arguments[1]);
                  case "registerInterposedSynchronization" ->
                      synchronizations.add((Synchronization) arguments[0]);
                  default -> "transaction";
                });
    return fake(
        BootstrapContext.class,
        (method, arguments) -> method.equals("getWorkManager") ? work : registry);
  }

  private static <T> T fake(Class<T> type, BiFunction<String, Object[], Object> answer) {
    InvocationHandler handler =
        (proxy, method, arguments) ->
            method.getDeclaringClass() == Object.class
                ? method.invoke(answer, arguments)
                : answer.apply(method.getName(), arguments);
    return type.cast(
        Proxy.newProxyInstance(FakeServer.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
