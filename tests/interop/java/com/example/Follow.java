package com.example;

/** The composite member of the example in docs/adopting.md. */
public class Follow {
    public long follower;
    public long followee;
}
