/** Makes JDBC connections take part in JTA transactions, and recovers their branches. */
@NullMarked
package io.cistern.adapter.internal.tx;

import org.jspecify.annotations.NullMarked;
