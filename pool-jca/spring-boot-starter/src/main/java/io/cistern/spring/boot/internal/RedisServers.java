package io.cistern.spring.boot.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.cistern.internal.text.Texts;
import java.net.URLEncoder;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails.Node;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.WithAuthentication;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;

/**
 * The Redis servers that Spring Boot would connect to, and their logins.
 *
 * @param master the name that the nodes know their master by, if they are Sentinels
 */
record RedisServers(
    List<Node> nodes,
    int database,
    @Nullable String master,
    Login login,
    Login sentinelLogin,
    boolean isCluster) {
  private static final int DEFAULT_PORT = 6379;

  /** A user name and a password, each of which may be missing. */
  record Login(@Nullable String username, @Nullable String password) {
    static final Login NONE = new Login(null, null);

    static Login of(@Nullable String username, RedisPassword password) {
      return new Login(username, password.map(String::new).orElse(null));
    }

    static Login of(WithAuthentication configuration) {
      return of(configuration.getUsername(), configuration.getPassword());
    }

    @Override
    public String toString() {
      return "Login[" + username + "]";
    }
  }

  /** As in Spring Boot, Sentinels come before a cluster, and a bean before the details. */
  static RedisServers find(BeanFactory beans, DataRedisConnectionDetails details) {
    Login login = new Login(details.getUsername(), details.getPassword());
    RedisSentinelConfiguration sentinelBean = bean(beans, RedisSentinelConfiguration.class);
    if (sentinelBean != null) {
      return new RedisServers(
          nodesOf(sentinelBean.getSentinels()),
          sentinelBean.getDatabase(),
          requireNonNull(sentinelBean.getMaster(), "The Sentinels' master has no name").getName(),
          Login.of(sentinelBean),
          Login.of(sentinelBean.getSentinelUsername(), sentinelBean.getSentinelPassword()),
          false);
    }
    DataRedisConnectionDetails.Sentinel sentinel = details.getSentinel();
    if (sentinel != null) {
      return new RedisServers(
          sentinel.getNodes(),
          sentinel.getDatabase(),
          sentinel.getMaster(),
          login,
          new Login(sentinel.getUsername(), sentinel.getPassword()),
          false);
    }
    RedisClusterConfiguration clusterBean = bean(beans, RedisClusterConfiguration.class);
    if (clusterBean != null) {
      return cluster(nodesOf(clusterBean.getClusterNodes()), Login.of(clusterBean));
    }
    DataRedisConnectionDetails.Cluster cluster = details.getCluster();
    if (cluster != null) {
      return cluster(cluster.getNodes(), login);
    }
    if (details.getMasterReplica() != null
        || bean(beans, RedisStaticMasterReplicaConfiguration.class) != null) {
      throw new UnusablePropertyException(
          "spring.data.redis.masterreplica.nodes, or a bean with such nodes",
          "it takes no fixed list of replicas. Name the master alone, or its Sentinels");
    }
    RedisStandaloneConfiguration serverBean = bean(beans, RedisStandaloneConfiguration.class);
    if (serverBean != null) {
      Node node = new Node(serverBean.getHostName(), serverBean.getPort());
      return direct(List.of(node), serverBean.getDatabase(), Login.of(serverBean));
    }
    DataRedisConnectionDetails.Standalone server =
        requireNonNull(details.getStandalone(), "The connection details name no Redis server");
    return direct(
        List.of(new Node(server.getHost(), server.getPort())), server.getDatabase(), login);
  }

  /** Returns the URL, without the login. Each parameter is a name, an equals sign and a value. */
  String url(boolean tls, List<String> parameters) {
    if (nodes.isEmpty()) {
      throw new UnusablePropertyException("spring.data.redis", "its list of nodes is empty");
    }
    return (tls ? "rediss" : "redis")
        + (master == null ? "://" : "-sentinel://")
        + nodes.stream().map(RedisServers::hostAndPort).collect(Collectors.joining(","))
        + (database == 0 ? "" : "/" + database)
        + (parameters.isEmpty() ? "" : "?" + String.join("&", parameters))
        + (master == null ? "" : "#" + encode(master));
  }

  static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  private static String hostAndPort(Node node) {
    String host = node.host().strip();
    if (!host.matches("[\\w.{}-]+|\\[?[\\p{XDigit}:.]+]?")) {
      // A whole URL with its password may stand here by mistake.
      String shown =
          host.contains("@") ? "a Redis host with an @" : "the Redis host " + Texts.quote(host);
      throw new UnusablePropertyException(shown, "it is neither a host name nor an IP address");
    }
    return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host)
        + ":"
        + (node.port() < 0 ? DEFAULT_PORT : node.port());
  }

  private static RedisServers direct(List<Node> nodes, int database, Login login) {
    return new RedisServers(nodes, database, null, login, Login.NONE, false);
  }

  private static RedisServers cluster(List<Node> nodes, Login login) {
    return new RedisServers(nodes, 0, null, login, Login.NONE, true);
  }

  private static List<Node> nodesOf(Collection<RedisNode> nodes) {
    return nodes.stream()
        .map(node -> new Node(requireNonNull(node.getHost()), requireNonNull(node.getPort())))
        .toList();
  }

  private static <T> @Nullable T bean(BeanFactory beans, Class<T> type) {
    return beans.getBeanProvider(type).getIfAvailable();
  }
}
