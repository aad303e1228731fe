/** A guestbook that keeps its entries through JPA and caches them in Redis. */
@NullMarked
package io.cistern.example;

import org.jspecify.annotations.NullMarked;
