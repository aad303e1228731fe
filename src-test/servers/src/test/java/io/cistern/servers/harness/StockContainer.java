package io.cistern.servers.harness;

import io.cistern.test.Ports;
import org.jboss.arquillian.container.spi.client.container.ContainerConfiguration;
import org.jboss.arquillian.container.spi.client.container.DeployableContainer;
import org.jboss.arquillian.container.spi.client.container.DeploymentException;
import org.jboss.arquillian.container.spi.client.protocol.ProtocolDescription;
import org.jboss.arquillian.container.spi.client.protocol.metadata.HTTPContext;
import org.jboss.arquillian.container.spi.client.protocol.metadata.ProtocolMetaData;
import org.jboss.arquillian.container.spi.client.protocol.metadata.Servlet;
import org.jboss.arquillian.core.spi.LoadableExtension;
import org.jboss.shrinkwrap.api.Archive;

/**
 * Arquillian's view of {@link AppServer}. One adapter serves all four servers, since the suite must
 * also configure, crash and restart them. An archive's context root is its name without the suffix.
 */
public final class StockContainer implements DeployableContainer<StockContainer.Configuration> {
  public static final class Extension implements LoadableExtension {
    @Override
    public void register(ExtensionBuilder builder) {
      builder.service(DeployableContainer.class, StockContainer.class);
    }
  }

  public static final class Configuration implements ContainerConfiguration {
    @Override
    public void validate() {}
  }

  @Override
  public Class<Configuration> getConfigurationClass() {
    return Configuration.class;
  }

  @Override
  public ProtocolDescription getDefaultProtocol() {
    return new ProtocolDescription("Servlet 5.0");
  }

  @Override
  public void start() {
    AppServer.current();
  }

  @Override
  public ProtocolMetaData deploy(Archive<?> archive) throws DeploymentException {
    AppServer server = AppServer.current();
    try {
      server.deploy(Archives.export(archive));
    } catch (Exception e) {
      throw new DeploymentException("Could not deploy " + archive.getName(), e);
    }
    Servlet runner =
        new Servlet("ArquillianServletRunnerEE9", Archives.baseName(archive.getName()));
    return new ProtocolMetaData()
        .addContext(new HTTPContext(Ports.HOST, server.httpPort).add(runner));
  }

  @Override
  public void undeploy(Archive<?> archive) throws DeploymentException {
    try {
      AppServer.current().undeploy(archive.getName());
    } catch (Exception e) {
      throw new DeploymentException("Could not undeploy " + archive.getName(), e);
    }
  }
}
