package io.cistern.ejb;

import java.io.Serializable;
import java.util.List;

/**
 * A table of figures that a pool's MBean has beyond those of {@link PoolSummary}, as text. A detail
 * is a copy that the pool never changes, so threads may share it.
 *
 * @param title what the table shows
 * @param rows one value for each column in each row
 */
public record Detail(String title, List<String> columns, List<List<String>> rows)
    implements Serializable {}
