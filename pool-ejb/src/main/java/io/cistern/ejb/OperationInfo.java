package io.cistern.ejb;

import java.io.Serializable;

/** An operation that {@link PoolAdmin#invoke} takes. Immutable. */
public record OperationInfo(String name, String description) implements Serializable {}
