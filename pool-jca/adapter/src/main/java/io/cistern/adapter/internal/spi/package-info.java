/** The managed connections, handles and requests that a server pools and passes around. */
@NullMarked
package io.cistern.adapter.internal.spi;

import org.jspecify.annotations.NullMarked;
