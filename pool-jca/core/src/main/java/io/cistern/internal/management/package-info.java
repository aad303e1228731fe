/** Shows and steers pools: MBeans, notifications, logs and flight recorder events. */
@NullMarked
package io.cistern.internal.management;

import org.jspecify.annotations.NullMarked;
