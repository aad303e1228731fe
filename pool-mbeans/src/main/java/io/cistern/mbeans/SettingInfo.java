package io.cistern.mbeans;

import java.io.Serializable;

/**
 * One setting of a running pool. Immutable.
 *
 * @param value the value in force, with any secret masked; empty if it has none
 * @param live whether {@link PoolMXBean#configure} can change it
 */
public record SettingInfo(String name, String value, boolean live, String meaning)
    implements Serializable {}
