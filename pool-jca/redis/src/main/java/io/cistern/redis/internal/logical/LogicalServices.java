package io.cistern.redis.internal.logical;

import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.connection.ClusterTenants;
import io.cistern.redis.internal.connection.LongLeasePermits;
import io.cistern.redis.internal.handle.HandleFactory;
import io.cistern.redis.internal.multiplex.AsyncSender;
import io.cistern.redis.internal.multiplex.Multiplexer;
import io.cistern.redis.internal.pubsub.Subscribers;

/** The parts of a pool that its logical connections use. */
public record LogicalServices(
    PoolContext context,
    HandleFactory handles,
    Multiplexer multiplexer,
    AsyncSender sender,
    Subscribers subscribers,
    LongLeasePermits permits,
    ClusterTenants clusterTenants) {}
