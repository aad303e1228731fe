package io.cistern.internal.engine;

/** What a clear did: the connections that close now, and those that close when they come back. */
public record Cleared(int idle, int borrowed) {}
