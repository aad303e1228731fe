/** Starts and stops each factory's pool as the server directs, on the adapter's services. */
@NullMarked
package io.cistern.adapter.internal.host;

import org.jspecify.annotations.NullMarked;
